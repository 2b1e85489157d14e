"""Serve each participant's page, and take their votes."""

import secrets
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from occusim.errors import InputError, optional_module
from occusim.survey.votes import HIGHEST_VOTE, Participant, Survey

_LONGEST_DELAY_S = 7 * 86_400  # A phone keeps a vote that it could not deliver, and says how old it is.
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; script-src 'nonce-{0}'; "
    "style-src 'nonce-{0}'"
)


def _now() -> datetime:
    return datetime.now().astimezone()


def _application(survey: Survey) -> Any:
    flask = optional_module("flask", "survey")
    app = flask.Flask(__name__, static_folder=None, template_folder=Path(__file__).parent)
    app.config["MAX_CONTENT_LENGTH"] = 1000

    def voter(token: str) -> Participant:
        return survey.participant(token) or flask.abort(404, "This link is not known. Ask for your own.")

    @app.get("/<token>")
    def page(token: str) -> Any:
        person, nonce = voter(token), secrets.token_urlsafe(12)
        html = flask.render_template("page.html", person=person, nonce=nonce, feedback=survey.feedback(person, _now()))
        return html, {"Content-Security-Policy": _POLICY.format(nonce)}

    @app.post("/<token>")
    def vote(token: str) -> Any:
        person, sent = voter(token), flask.request.get_json()
        fields: Any = sent if isinstance(sent, dict) else {}
        value, receipt, age_s = fields.get("vote"), fields.get("receipt"), fields.get("age_s")
        if (
            type(value) is not int
            or not 0 <= value <= HIGHEST_VOTE
            or not isinstance(receipt, str)
            or not receipt.isalnum()
        ):
            flask.abort(400, f"A vote is a whole number from 0 to {HIGHEST_VOTE}, with a receipt.")
        if not isinstance(age_s, int | float) or not 0 <= age_s <= _LONGEST_DELAY_S:
            flask.abort(400, "A vote's age is from 0 seconds to a week.")
        survey.record(person, value, receipt, (_now() - timedelta(seconds=age_s)).astimezone())
        return survey.feedback(person, _now())

    @app.after_request
    def keep_private(response: Any) -> Any:
        response.headers.update(_HEADERS)
        return response

    return app


def make_server(survey: Survey, host: str = "127.0.0.1", port: int = 8000) -> Any:
    """A waitress server that is listening. Its `run` serves until it is interrupted."""
    waitress = optional_module("waitress", "survey")
    try:
        # One thread: SQLite takes one writer at a time anyway, and a vote is a few milliseconds' work.
        return waitress.create_server(_application(survey), host=host, port=port, threads=1, connection_limit=500)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Name another --host or --port.") from None
