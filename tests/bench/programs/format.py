print(len("".join(f"{'row'}: {i:5d} {i / 8:.2f}\n" for i in range(50000))))
