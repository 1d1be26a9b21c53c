"""Settings of the server. Each is also a DRIFTNOSE_* environment variable."""

from typing import Self

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DRIFTNOSE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    database: str = Field("sqlite:///driftnose.db", repr=False)
    broker: SecretStr | None = None
    token: SecretStr | None = None
    access_log: bool = False
    webhook_url: SecretStr | None = None
    episode_webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    torch_device: str = "cpu"
    label_delay_seconds: float = Field(1, ge=0, le=86_400)
    refresh_interval_seconds: float = Field(30, gt=0, le=86_400)
    refresh_timeout_seconds: float = Field(300, gt=0)
    keep_versions: int = Field(20, ge=2)
    keep_days: int = Field(30, ge=0, le=36_600)

    @field_validator("webhook_url", "episode_webhook_url", "broker")
    @classmethod
    def _is_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and "://" not in url.get_secret_value():
            raise ValueError("must be a URL, such as https://... or redis://...")
        return url

    @model_validator(mode="after")
    def _webhooks_are_signed(self) -> Self:
        if (self.webhook_url or self.episode_webhook_url) and not self.webhook_secret:
            raise ValueError("a webhook needs DRIFTNOSE_WEBHOOK_SECRET, to sign with")
        return self
