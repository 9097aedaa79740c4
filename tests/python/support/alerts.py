"""The story that each host must tell with its model stopped."""

from support import wait_for


def call_for_help(ada, bob, pager):
    """Ada and Bob are chats, so named and allowed. `pager` is the file of the one chat in alert_to."""

    def hears(chat, words):
        wait_for(lambda: any(words in text for text in chat.received()), words, 120)

    def says(chat, text, answer):
        # MeshCore doubts a few short texts, but none of this length.
        chat.say(text.ljust(60, "!") if text in ("/safe", "/where") else text)
        hears(chat, answer)

    says(bob, "/where", "You: ")
    says(ada, "/checkin 1m", "Check-in due in 1 min.")
    says(ada, "/tell Bob back by six, or a little later if the river is high", "It reached Bob's radio.")
    hears(bob, "Ada says: back by six")
    says(bob, "/sos I have hurt my knee below the hut and cannot walk on it", "SOS reached Ada's radio, pager.")
    hears(ada, "SOS from Bob.")
    says(bob, "/safe", "All-clear reached Ada's radio, pager.")
    hears(ada, "Alert reached Bob's radio, pager.")
    texts = pager.read_text().splitlines()
    assert len(texts) == 3
    assert all(
        words in "".join(texts) for words in ("Bob says: I have hurt", "All clear: Bob", "Ada missed a check-in")
    )


def settings_for(sim):
    names = {person["node"]: name for person, name in zip(sim.people, ("Ada", "Bob"), strict=True)}
    return {"url": sim.base["url"], "names": names, "allowed_nodes": ["Ada", "Bob"], "alert_to": "pager:home"}
