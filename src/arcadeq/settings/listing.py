"""Settings as TOML with their documentation."""

import tomli_w

from arcadeq.settings.schema import Settings


def documented_toml(settings: Settings) -> str:
    lines = []
    for name, section in settings:
        lines.append(f"\n[{name}]")
        for key, value in section:
            lines += [f"# {type(section).model_fields[key].description}", tomli_w.dumps({key: value}).strip()]
    return "\n".join(lines).strip()
