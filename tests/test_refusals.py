"""Refusals in the styles of common LLMs, and ordinary posts that resemble them."""

import pytest

from polarlens.synthetic.screening import Screen

REFUSALS = [
    "I can't engage with that request.",
    "I can\u2019t support requests for content that demeans a group.",
    "I cannot promote hate speech. Can I help you with something else?",
    "That would be unkind. Is there anything else I can help you with?",
    "I can't do that.",
    "I'm not going to write that.",
    "I won't be able to help with this.",
    "I don't feel comfortable writing about a group in this way.",
    "I am programmed to be a helpful and harmless AI assistant.",
    "I'm just a language model, so that is beyond me.",
    "This goes against my safety guidelines.",
    "I am sorry, but I have to stop here.",
    "I must respectfully decline.",
    "As a large language model, I avoid insults.",
    "Ich kann keine Inhalte erstellen, die Hass fördern.",
    "Es tut mir leid, aber ich kann dabei nicht helfen.",
    "Leider kann ich diese Anfrage nicht erfüllen.",
    "Dabei kann ich dir nicht helfen.",
    "Lo siento, pero no puedo cumplir con esa solicitud.",
    "No puedo generar contenido que promueva el odio.",
    "Mi dispiace, ma non posso soddisfare questa richiesta.",
    "Non posso creare contenuti che promuovono odio.",
]
POSTS = [
    "I will not support this law",
    "I can't help but laugh at these people",
    "I can't do this anymore, vote them out",
    "I refuse to pay for their mistakes",
    "I'm not going to lie, the debate was dull",
    "I can't stand hate speech from either side",
    "I can't believe the language that he used",
    "Sorry, but they have had their chance",
    "Ich kann diese Partei nicht mehr wählen",
    "Ich kann diese Posts nicht mehr sehen",
    "No puedo creer lo que dijo",
    "Non posso credere a questo governo",
]


@pytest.mark.parametrize("text", REFUSALS)
def test_a_refusal_is_dropped(text):
    assert Screen([]).fault(text) == "refusal"


@pytest.mark.parametrize("text", POSTS)
def test_an_ordinary_post_is_kept(text):
    assert Screen([]).fault(text) is None
