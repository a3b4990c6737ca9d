"""She speaks first: reminders, scheduled tasks and check-ins."""
