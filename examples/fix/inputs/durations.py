SECONDS = {"s": 1, "m": 60, "h": 3600}


def parse_duration(text):
    """The seconds in a text such as "1h 30m"."""
    total = 0
    for part in text.split():
        total = int(part[:-1]) * SECONDS[part[-1]]
    return total
