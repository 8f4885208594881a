def run(n: int) -> None:
    pal = distinct = evens = 0
    for i in range(100000, 100000 + n):
        s = str(i)
        ds = [int(c) for c in s]
        pal += s == s[::-1]
        distinct += len(set(ds)) == 6
        evens += sum([d for d in ds if d % 2 == 0])
    print(pal, distinct, evens)


run(150000)
