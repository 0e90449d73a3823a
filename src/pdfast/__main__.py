from pdfast.cli import main

raise SystemExit(main())
