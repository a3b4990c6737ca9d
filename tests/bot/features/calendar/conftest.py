from support.mail import caldav, failing  # noqa: F401
from support.site import names, private, site  # noqa: F401
