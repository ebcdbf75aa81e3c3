"""The files and variables that no confined command gets."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from memory_store.config import config_path
from memory_store.redact import Redactor, is_secret_name
from memory_store.root import data_folder

# Below the home folder. Those in .config, .cache and .local/share are also sought where XDG says.
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".env"),
    *(".aws", ".azure", ".config/gcloud", ".oci", ".kube", ".docker", ".config/containers"),
    *(".boto", ".s3cfg", ".config/rclone", ".config/doctl", ".fly", ".vault-token", ".terraformrc"),
    *(".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".config/sops"),
    *(".config/gh", ".config/hub", ".config/glab-cli", ".config/github-copilot"),
    *(".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf"),
    *(".pypirc", ".config/pypoetry/auth.toml", ".local/share/uv/credentials", ".gem/credentials"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".config/composer/auth.json"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface", ".kaggle"),
    *(".claude", ".claude.json", ".codex", ".gemini", ".aider.conf.yml", ".config/crewai"),
    *(".config/opencode", ".local/share/opencode"),
    *(".password-store", ".config/op", ".local/share/keyrings", ".local/share/kwalletd"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware"),
    *("Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome"),
    *(".bash_history", ".zsh_history", ".python_history", ".psql_history", ".mysql_history"),
    *(".local/share/fish/fish_history", ".Xauthority"),
)
# Tools need these, so each is hidden only if it holds a secret.
_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".condarc", ".bundle/config"),
    *(".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml", ".config/go/env"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".cargo/config.toml"),
    *(".gitconfig", ".config/git/config", ".curlrc", ".wgetrc", ".config/fish/config.fish"),
    *(".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"),
)
_XDG = {
    ".config/": "XDG_CONFIG_HOME",
    ".cache/": "XDG_CACHE_HOME",
    ".local/share/": "XDG_DATA_HOME",
}
_NAME_CREDENTIALS = (
    *("AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG", "DOCKER_CONFIG", "GNUPGHOME", "NETRC"),
    *("PGPASSFILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GH_CONFIG_DIR", "HF_TOKEN_PATH"),
)


def private_paths() -> list[Path]:
    """Return the user's credential files, and our own folders. Not all of them exist."""
    redact = Redactor()
    paths = [path for name in _CREDENTIALS for path in _places(name)]
    for path in (path for name in _SETTINGS for path in _places(name)):
        with suppress(OSError):
            if redact.spans(path.read_text(encoding="utf-8", errors="replace")):
                paths.append(path)
    for name, value in os.environ.items():
        if name in _NAME_CREDENTIALS or (is_secret_name(name) and os.path.isfile(value)):
            paths += [Path(part) for part in value.split(os.pathsep) if os.path.isabs(part)]
    return [
        *paths,
        config_path(),
        platformdirs.user_config_path("reflexion"),
        platformdirs.user_cache_path("reflexion"),
        platformdirs.user_state_path("reflexion"),
        Path(data_folder()),
        Path(f"/tmp/reflexion-{os.getuid()}"),  # the service's sockets
        Path(f"/tmp/krb5cc_{os.getuid()}"),
        Path(f"/run/user/{os.getuid()}"),
        Path("/run/secrets"),
    ]


def without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    """Leave out each variable whose name or value shows a secret, such as a URL with a password."""
    redact = Redactor()
    kept = {k: v for k, v in env.items() if not (is_secret_name(k) or redact.spans(v))}
    kept.pop("GIT_CONFIG_COUNT", None)  # git would fail on missing GIT_CONFIG_KEY_0
    return kept


def _places(name: str) -> Iterator[Path]:
    yield Path.home() / name
    for prefix, variable in _XDG.items():
        if name.startswith(prefix) and os.path.isabs(os.environ.get(variable, "")):
            yield Path(os.environ[variable], name.removeprefix(prefix))
