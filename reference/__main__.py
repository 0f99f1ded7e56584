from reference.files import ROOT, generate

for path, text in generate().items():
    (ROOT / path).write_text(text)
    print(path)
