"""One reader for each binary format. Each has `read(path, layout)`."""
