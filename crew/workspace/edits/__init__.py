"""A model's view of a file, and how its changes get back into the real one.

The view is redacted and has plain line ends. Lines that the model leaves alone keep their bytes.
An edit that cannot be made raises `ReflexionError`, whose message goes back to the model.
"""

from crew.workspace.edits.files import (
    MAX_FILE_BYTES,
    changeable,
    readable,
    resolve,
    save,
    save_whole,
    view,
)

__all__ = ["MAX_FILE_BYTES", "changeable", "readable", "resolve", "save", "save_whole", "view"]
