"""Keep HDF5 to the file itself: its links and data sets can point at any other."""

from typing import Any

_MAX_COMPRESSION = 1100  # deflate's limit is 1032 to 1


def members(group: Any) -> dict[str, Any]:
    links = {name: type(group.get(name, getlink=True)).__name__ for name in group}
    return {name: group[name] for name, link in links.items() if link == "HardLink"}


def stored_in_file(dataset: Any) -> Any:
    too_large = dataset.nbytes > dataset.file.id.get_filesize() * _MAX_COMPRESSION
    if too_large or dataset.external or dataset.is_virtual:
        raise ValueError(f"damaged: {dataset.name!r} is larger than the file can hold")
    return dataset
