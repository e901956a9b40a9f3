"""Makes a docstring's `Example:` a block of code. Griffe does that only for `Examples:`."""

import re

import griffe


class ExamplesAsCode(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)
