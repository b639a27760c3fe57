package kernel

import "math"

// Dot returns a·b.
func Dot(a, b []float32) float32 {
	var sum float32
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// Axpy does dst += scale*src.
func Axpy(dst []float32, scale float32, src []float32) { Blend(dst, 1, src, scale) }

// Scale does dst *= scale.
func Scale(dst []float32, scale float32) { Blend(dst, scale, dst, 0) }

// Blend does dst = keep*dst + scale*src.
func Blend(dst []float32, keep float32, src []float32, scale float32) {
	for i := range dst {
		dst[i] = keep*dst[i] + scale*src[i]
	}
}

// Quantize writes src to dst as int8 and returns the scale that restores it.
// The scale is not finite if a value is not.
func Quantize(dst []byte, src []float32) float32 {
	var peak float32
	for _, v := range src {
		peak = max(peak, v, -v)
	}
	for i, v := range src {
		dst[i] = byte(int8(math.RoundToEven(float64(v * (127 / max(peak, 1e-30))))))
	}
	return peak / 127
}

// Dequantize does dst = scale*src, with src read as int8.
func Dequantize(dst []float32, src []byte, scale float32) {
	for i := range dst {
		dst[i] = scale * float32(int8(src[i]))
	}
}

// BlendQuantized does dst = keep*dst + scale*src, with src read as int8.
func BlendQuantized(dst []float32, keep float32, src []byte, scale float32) {
	for i := range dst {
		dst[i] = keep*dst[i] + scale*float32(int8(src[i]))
	}
}

// Prefetch starts to load row into the cache.
func Prefetch(row []float32) {}
