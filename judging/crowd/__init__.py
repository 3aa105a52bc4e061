"""Hire paid assessors on a crowd platform, and keep the account of what they cost.

A crowd worker is an assessor whom a platform such as Prolific sends. A publication is one campaign
as it is advertised on one platform. A place is one opening on the platform: a crowd worker takes
it, does one task, and submits it to be paid. An offer is one purchase of places, and a publication
has many. An assignment is prefbest's record of one crowd worker in one place. The spending limit is
the most that a campaign may cost, with fees.

`publishing` puts places on offer, `work` takes a crowd worker from arrival to submission, and
`payments` pays them. `platforms` has the code for each platform, `emulators` imitates the
platforms, and `rehearsal` runs a campaign against an emulator.

The ids that platforms give to people stay in this app's tables. The rest of prefbest knows a crowd
worker only by a pseudonym such as "worker-17".
"""
