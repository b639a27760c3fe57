//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

//go:generate go run ./gen -out kernel_amd64.s -stubs stubs_amd64.go -pkg kernel

func accelerated() []routines {
	var usable []routines
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		usable = append(usable, routines{
			"avx512", dotAVX512, blendAVX512, peakAVX512, quantizeAVX512, dequantizeAVX512, blendQuantizedAVX512,
			prefetchLines, panel4AVX512, panel1AVX512, tileScoresAVX512, tileGradientsAVX512, tileUpdateAVX512,
			rectifyAVX512, gateAVX512, adamAVX512,
		})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		usable = append(usable, routines{
			"avx2", dotAVX2, blendAVX2, peakAVX2, quantizeAVX2, dequantizeAVX2, blendQuantizedAVX2,
			prefetchLines, panel4AVX2, panel1AVX2, tileScoresAVX2, tileGradientsAVX2, tileUpdateAVX2,
			rectifyAVX2, gateAVX2, adamAVX2,
		})
	}
	return usable
}
