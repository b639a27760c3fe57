package kernel

import "math"

// whole is the part of a length that the assembly takes.
func whole(length int) int { return length &^ (Lanes - 1) }

// Dot returns a·b.
func Dot(a, b []float32) float32 {
	n := whole(len(a))
	return active.dot(a[:n], b[:n]) + dotGo(a[n:], b[n:])
}

// Finite also refuses a vector whose squared length overflows, since it has no cosine.
func Finite(values []float32) bool { return Dot(values, values) <= math.MaxFloat32 }

// Axpy does dst += scale*src.
func Axpy(dst []float32, scale float32, src []float32) { Blend(dst, 1, src, scale) }

// Scale does dst *= scale.
func Scale(dst []float32, scale float32) { Blend(dst, scale, dst, 0) }

// Blend does dst = keep*dst + scale*src.
func Blend(dst []float32, keep float32, src []float32, scale float32) {
	n := whole(len(dst))
	active.blend(dst[:n], keep, src[:n], scale)
	blendGo(dst[n:], keep, src[n:], scale)
}

// Peak returns the largest magnitude in src. It is not finite if a value is not.
func Peak(src []float32) float32 {
	n := whole(len(src))
	return max(active.peak(src[:n]), peakGo(src[n:]))
}

// Quantize writes src to dst as int8 and returns the scale that restores it.
// The scale is not finite if a value is not.
func Quantize(dst []byte, src []float32) float32 {
	n, peak := whole(len(src)), Peak(src)
	inverse := 127 / max(peak, 1e-30)
	active.quantize(dst[:n], src[:n], inverse)
	quantizeGo(dst[n:], src[n:], inverse)
	return peak * (1.0 / 127)
}

// Dequantize does dst = scale*src, with src read as int8.
func Dequantize(dst []float32, src []byte, scale float32) {
	n := whole(len(dst))
	active.dequantize(dst[:n], src[:n], scale)
	dequantizeGo(dst[n:], src[n:], scale)
}

// BlendQuantized does dst = keep*dst + scale*src, with src read as int8.
func BlendQuantized(dst []float32, keep float32, src []byte, scale float32) {
	n := whole(len(dst))
	active.blendQuantized(dst[:n], keep, src[:n], scale)
	blendQuantizedGo(dst[n:], keep, src[n:], scale)
}

// Prefetch starts to load row into the cache.
func Prefetch(row []float32) { active.prefetch(row) }
