program = [
    "0>2+:.v",
    " ^    <"
]
