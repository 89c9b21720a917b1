; Multiplies two small matrices, and then stores through a wild pointer.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.text
	.globl tiles
	.p2align 8
	.type tiles,@function
tiles:
	s_mov_b32 s10, 0
	v_cvt_f32_u32 v1, v0
	v_mov_b32 v2, 1.0
	v_mov_b32 v3, 0xc0003c00
	s_nop 1
	v_mfma_f32_16x16x4_f32 v[4:7], v1, v2, 0
multiplied:
	s_mov_b32 s10, 77
	v_mov_b64 v[8:9], 16
	global_store_dword v[8:9], v0, off
	s_endpgm
	.size tiles, .-tiles

	.rodata
	.p2align 6
	.amdhsa_kernel tiles
		.amdhsa_next_free_vgpr 12
		.amdhsa_next_free_sgpr 12
		.amdhsa_accum_offset 12
	.end_amdhsa_kernel

	.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: tiles
    .symbol: tiles.kd
    .kernarg_segment_size: 0
    .kernarg_segment_align: 4
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 12
    .vgpr_count: 12
    .max_flat_workgroup_size: 64
.end_amdgpu_metadata
