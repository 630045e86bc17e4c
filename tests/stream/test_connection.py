import socket
import subprocess
from dataclasses import replace

import pytest

from streamgeo.errors import SettingsError, UnavailableError
from streamgeo.settings import Settings
from streamgeo.stream import connection
from streamgeo.stream.status import stream_status
from tests.support import RedisServer, free_port, require
from tools.kafka.broker import PASSWORD, USERNAME


@pytest.fixture
def login(broker):
    return {
        "kafka": broker.secure_address,
        "kafka_ca_file": broker.certificate,
        "kafka_username": USERNAME,
        "kafka_password": PASSWORD,
    }


@pytest.mark.parametrize("address", ["host:port", "host:99999", "me:secret@host:9092", "a b"])
def test_a_malformed_address_is_refused_without_being_repeated(address):
    with pytest.raises(SettingsError, match="must be host:port") as error:
        connection.brokers(Settings(kafka=address))
    assert "secret" not in str(error.value)


def test_an_ipv6_address_keeps_its_brackets():
    options = connection.client_options(Settings(kafka="[::1]:9093"))
    assert options["bootstrap_servers"] == ["[::1]:9093"]


def test_an_unreadable_certificate_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"Cannot load .*ca\.pem"):
        connection.client_options(Settings(kafka="a:1", kafka_ca_file=tmp_path / "ca.pem"))


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=f"Kafka at {address}: it did not answer"):
            stream_status(Settings(kafka=address))


def test_one_broker_that_answers_is_enough(rig):
    both = f"127.0.0.1:{free_port()},{rig.settings.kafka}"
    assert stream_status(replace(rig.settings, kafka=both)).lag == 0


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_sasl_over_tls(login, mechanism):
    assert stream_status(Settings(**login, kafka_sasl=mechanism)).workers == 0


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"kafka_password": "wrong-password"}, "refused the login"),
        ({"kafka_sasl": "SCRAM-SHA-512"}, "Check kafka_sasl"),
        ({"kafka_ca_file": None, "kafka_tls": True}, "certificate is not trusted"),
        ({"kafka_ca_file": None}, "kafka_tls"),
        ({"kafka_username": None, "kafka_password": None}, "kafka_username"),
    ],
)
def test_a_failed_login_says_what_to_check(login, change, advice):
    with pytest.raises(UnavailableError, match=advice) as error:
        stream_status(Settings(**login | change))
    assert PASSWORD not in str(error.value) and "wrong-password" not in str(error.value)


def test_a_worker_and_commands_use_a_client_certificate(new_rig, broker):
    tls = {"kafka_ca_file": broker.certificate, "kafka_cert_file": broker.client_file}
    with new_rig(kafka=broker.mutual_address, **tls) as rig:
        rig.worker()
        assert rig.run("feed", input='{"id": "a", "text": "Hail fell on Lyon."}').returncode == 0
        rig.drain()
        assert [document["id"] for document in rig.published()] == ["a"]


@pytest.mark.parametrize("file", [None, "broker.pem"], ids=["missing", "untrusted"])
def test_a_refused_client_certificate_says_what_to_check(broker, file):
    tls = {"kafka_ca_file": broker.certificate, "kafka_cert_file": file and broker.folder / file}
    with pytest.raises(UnavailableError, match="kafka_cert_file"):
        stream_status(Settings(kafka=broker.mutual_address, **tls))


def redis_with_tls(folder, password):
    """The URL of a Redis with TLS and a password, and the options that start it."""
    port, certificate, key = free_port(), folder / "redis.pem", folder / "redis.key"
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([require("openssl", "Testing TLS"), *request, *files], check=True)
    options = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key]
    options += ["--tls-auth-clients", "no", "--requirepass", password]
    return f"rediss://:{password}@127.0.0.1:{port}?ssl_ca_certs={certificate}", options


def test_a_worker_logs_in_to_both_servers_and_logs_no_secret(new_rig, login, tmp_path):
    url, tls = redis_with_tls(tmp_path, "redis-secret")
    with (
        RedisServer(tmp_path, *tls, "--appendonly", "no") as redis,
        new_rig(**login, redis_url=url) as rig,
    ):
        worker = rig.worker()
        rig.send([{"id": "a", "text": "Hail fell on Lyon."}])
        rig.drain()
        assert [document["id"] for document in rig.published()] == ["a"]
        assert worker.events("Set appendonly yes")

        redis.kill()
        rig.send([{"id": "b", "text": "Rain fell on Lyon."}])
        worker.wait_for_event("Waiting: Cannot reach Redis")
        shown = worker.get("/readyz")[1] + worker.get("/metrics")[1]
        assert worker.stop() == 0
    shown += worker.log.read_text()
    assert PASSWORD not in shown and "redis-secret" not in shown
