"""Writes golden.jsonl: what sentence-transformers makes of a few texts. Vectors are float32 in base64."""

import base64
import json
import pathlib

from sentence_transformers import SentenceTransformer

TEXTS = [
    "",
    "What is the weather in NYC?",
    "I've moved to Lisbon; my sister's flight lands at 07:45 (gate B12), so don't book lunch!",
    "Crème brûlée à São Paulo, naïve Ångström, STRASSE und Straße, İstanbul, cafe\u0301.",
    "我下周去東京出差。ありがとうございます！ 서울에서 만나요",
    "Привет, как дела? ΟΔΥΣΣΕΥΣ مرحبا بالعالم שלום नमस्ते สวัสดี",
    "Shipped 🎉🎉 thanks👍🏽 ❤️ 👨‍👩‍👧 ™ ½ ﬁne ＡＢＣ",
    "nul\x00inside\ttab\r\nline\u00a0space\u200bzero\u00adsoft\ufffdlost\x85next\u2028end",
    'if (user_id != "7") { total += $3.50 * qty; } // INV-2041 https://example.com/a?b=c#d',
    "[CLS] a literal [SEP] or [MASK] is only ##text [UNK]",
    "pneumonoultramicroscopicsilicovolcanoconiosis " + "ab" * 50 + " " + "ab" * 50 + "c end",
    " ".join(f"On day {day} we walked {3 * day} km past unpronounceable villages." for day in range(1, 21)),
]

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
# By default the reference obeys a "[SEP]" in a user's text. We read it as text.
model.tokenizer.split_special_tokens = True

with open(pathlib.Path(__file__).with_suffix(".jsonl"), "w", encoding="utf-8") as out:
    for text in TEXTS:
        tokens = model.tokenize([text])["input_ids"][0].tolist()
        vector = base64.b64encode(model.encode(text).astype("<f4").tobytes()).decode()
        print(json.dumps({"text": text, "tokens": tokens, "vector": vector}, separators=(",", ":")), file=out)
