# The releases that can be packaged, and their official wheels on pip's index.
#
# --from-wheel takes the first release that has wheels for the platform. --wheel takes any wheel of
# these releases. `links` names what the binaries need of the environment, beyond the C library.
#
# In any release but the one that the patches were written for, a hunk may move. Where that is not
# enough, the release says so:
#   replaced: [NAME.patch]            patches/RELEASE/NAME.patch takes that patch's place
#   omitted: {NAME.patch: reason}     the release does not get that patch
patches_written_for: "3.3.1"

releases:
  "3.3.1":
    wheels:
      linux-64:
        tag: manylinux1_x86_64
        links: [libgcc_s.so.1, libgomp.so.1, libiomp5.so, libstdc++.so.6, libtbb.so.12]
        sha256:
          "3.10": 6747e81b4ab46c9caaae248f7b9999ccd4d5bb3ca9083173b0ce4c14e4a68db5
          "3.11": bb22396233d807f6957d9c4a6a1edc76693fb589c4ee3d17caf7e39113ca4047
          "3.12": 9016fc497213e1101261684321fbb31ef5960019ef39cb07ded27bc70e2a9858
          "3.13": 4f28038427649bb2fcfd4d52efa85ed8311df19122b4ebedc942484a0b57b032

  "3.2.2":
    wheels:
      linux-aarch64:
        tag: manylinux2014_aarch64
        links: [libgcc_s.so.1, libgomp.so.1, libstdc++.so.6]
        sha256:
          "3.10": ad47135f9861bd70de5af4e7d513ca099fa7abd5fbc5461c45f860d47b5098a2
          "3.11": 0a87209df4069129c817875e5caadc1a1d87b8dfd291e6da8b5141e6ac4e20b6
          "3.12": a59d9020ba160fa7f5aefcb30e4a6329390a635d1a0b511f6458139376c03f99
          "3.13": b03569ba151ac50aa730955c65dfa571fe7ae71f94574c94e8bfe5e0913a7d9c
    replaced: []
    omitted: {}
