x = 1
words: list[str] = []
for _ in range(30000):
    x = x * 48271 % 2147483647
    words.append(str(x))
words.sort()
print(words[0])
