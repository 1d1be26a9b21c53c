import signal
from typing import Annotated

from typer import Option

from driftnose import DEFAULT_URL
from driftnose_service.interfaces.cli.options import Url
from driftnose_service.interfaces.cli.terminal import fail, load_config


def mqtt(
    broker: Annotated[
        str, Option(envvar="DRIFTNOSE_MQTT_BROKER", help="mqtt[s]://[user:password@]host[:port]")
    ] = "mqtt://127.0.0.1",
    prefix: Annotated[
        str, Option(envvar="DRIFTNOSE_MQTT_PREFIX", help="Of all topics.")
    ] = "driftnose",
    client_id: Annotated[
        str, Option(envvar="DRIFTNOSE_MQTT_CLIENT_ID", help="The broker keeps messages for it.")
    ] = "driftnose",
    group: Annotated[
        str, Option(envvar="DRIFTNOSE_MQTT_GROUP", help="Its bridges share the messages.")
    ] = "driftnose",
    url: Url = DEFAULT_URL,
) -> None:
    """Store what noses publish to PREFIX/PROJECT/DEVICE/readings or /traces, and answer them."""
    from driftnose_service.core import logs
    from driftnose_service.interfaces.mqtt import announcing
    from driftnose_service.interfaces.mqtt.bridge import Bridge
    from driftnose_service.interfaces.mqtt.messages import Relay
    from driftnose_service.interfaces.mqtt.session import Session
    from driftnose_service.jobs.repeating import Repeating

    logs.configure()
    token = load_config().token
    try:
        session = Session(broker, prefix, client_id, group)
    except ValueError as error:
        fail(error)
    secret = token.get_secret_value() if token else None
    bridge = Bridge(session, Relay(url, secret))
    announcer = announcing.Announcer(session, url, secret)
    episodes = Repeating("publishing episodes", announcer.announce, announcing.POLL_SECONDS)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: bridge.stop())
    with session:
        episodes.start()
        bridge.run()
        episodes.stop()
