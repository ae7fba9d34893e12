"""Writes the reference pages, the JSON Schema and the ClusterRoles. A test fails when one is out of date."""

from pathlib import Path

from tools import causes_page, commands_page, rbac, schema, settings_page

ROOT = Path(__file__).parent.parent


def files() -> dict[Path, str]:
    roles = {ROOT / "deploy" / "rbac" / f"{name}.yaml": text for name, text in rbac.documents().items()}
    return {
        ROOT / "docs" / "causes.md": causes_page.page(),
        ROOT / "docs" / "commands.md": commands_page.page(),
        ROOT / "docs" / "settings.md": settings_page.page(),
        ROOT / "efa_stack" / "settings.schema.json": schema.document(),
        **roles,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
