"""Times are in UTC throughout."""

from datetime import UTC, datetime


def in_utc(time: datetime) -> datetime:
    """A time with no zone is taken to be UTC."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
