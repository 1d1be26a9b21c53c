"""Settings of the server. Each is also a DRIFTNOSE_* environment variable."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DRIFTNOSE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    database: str = "sqlite:///driftnose.db"
    token: SecretStr | None = None
    torch_device: str = "cpu"
    label_delay_seconds: float = Field(1, ge=0, le=86_400)
    refresh_interval_seconds: float = Field(30, gt=0, le=86_400)
    refresh_timeout_seconds: float = Field(300, gt=0)
