"""The pygame renderer. It draws a ``Scene`` and knows no family."""

import os

# pygame's greeting would corrupt the output of commands, and SDL would swallow SIGTERM.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
