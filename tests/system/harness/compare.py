"""Compares XML documents element by element."""
import math
import re
import xml.etree.ElementTree as ET
from collections import Counter

# The children by which one of several elements of a name is told from the others.
KEYS = ("name", "result_name", "file_name", "master_url", "url", "app_name")


def flatten(element, path=""):
    """Each element's text by its path, as in {"results/result[a]/state": "2"}."""
    found, seen = {}, Counter()
    for child in element:
        key = next((child.findtext(tag).strip() for tag in KEYS if child.findtext(tag)), None)
        name = f"{path}{child.tag}" + (f"[{key}]" if key else "")
        seen[name] += 1
        name += f"[{seen[name]}]" if seen[name] > 1 else ""
        found[name] = None if len(child) else " ".join((child.text or "").split())
        found.update(flatten(child, f"{name}/"))
    return found


def parse(text, aliases):
    """`aliases` gives what stands for each text that is one client's own, such as its directory."""
    for own, alias in aliases.items():
        text = text.replace(own, alias)
    return ET.fromstring(re.sub(r"<\?xml.*?>", "", text))


def as_number(text):
    try:
        return float(text)
    except (TypeError, ValueError):
        return None


def agree(a, b):
    """Numbers may be written in any form, a flag as <flag/> or 1, and dates may be minutes apart."""
    x, y = as_number(a), as_number(b)
    if x is None or y is None:
        return (a or "") == (b or "") or {a, b} == {"", "1"}
    is_date = 1.6e9 < x < 4e9
    return math.isclose(x, y, rel_tol=1e-5, abs_tol=300 if is_date else 1e-5)


def differences(ours, theirs):
    """Yields each path that differs, with "lacks", "adds" or "value", and the two texts. What is
    inside an element that only one has is not listed again."""
    for path in sorted(ours.keys() | theirs.keys()):
        parent = re.sub(r"/?[\w.-]+(\[[^]]*\])*$", "", path)
        if path in ours and path in theirs:
            if not agree(ours[path], theirs[path]):
                yield path, "value", ours[path], theirs[path]
        elif parent in ours and parent in theirs or parent not in ours and parent not in theirs:
            yield path, "adds" if path in ours else "lacks", ours.get(path), theirs.get(path)
