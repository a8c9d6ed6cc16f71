# The record of the ABI, and the check that a build has only added to it. Both need libabigail.

.PHONY: check-abi record-abi test-abi-check
check-abi record-abi: %-abi: $(SHARED_LIBRARIES)
	$(if $(WITH_MPI),,$(error the ABI includes liboptgpu_mpi, so this needs a build with MPI))
	@mk/abi.sh $* packaging/optgpu.abi $(BUILD)/abi $^

test-abi-check:
	@tests/abi/run $(BUILD)/tests/abi
