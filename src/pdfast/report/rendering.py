"""Fills a template. Every value is escaped, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from pdfast import __version__
from pdfast._units import date_text
from pdfast.report import wording


def rendered(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("pdfast.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    common = {"wording": wording, "date_text": date_text, "version": __version__}
    environment.globals.update(common)
    return environment.get_template(template).render(values)
