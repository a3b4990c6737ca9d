"""The microphone and the speaker of a call. The service does the listening and the speaking."""
