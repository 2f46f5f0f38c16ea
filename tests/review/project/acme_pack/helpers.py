def expect_total(s, words, reply, total):
    s.expect(words, {"total": reply.total}, equals={"total": total})
