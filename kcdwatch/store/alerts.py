"""Record emitted alerts, so that each shift is reported once."""

from datetime import date, timedelta

from sqlalchemy import Connection, exists, insert, select

from kcdwatch.store.schema import alerts, outlets

ALERT_COOLDOWN = timedelta(days=28)


def claim_alert(connection: Connection, outlet: str, subject: str, day: date) -> bool:
    """Record the alert and return True, unless it was recorded within ALERT_COOLDOWN."""
    outlet_query = select(outlets.c.id).where(outlets.c.name == outlet).order_by(outlets.c.id)
    key = {"outlet_id": connection.scalar(outlet_query), "subject": subject}
    key_conditions = [alerts.c[name] == value for name, value in key.items()]
    if connection.scalar(
        select(exists().where(*key_conditions, alerts.c.day.between(day - ALERT_COOLDOWN, day)))
    ):
        return False
    connection.execute(insert(alerts).values(day=day, **key))
    return True
