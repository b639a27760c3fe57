package alloc

// Resize returns a buffer of length n with any content, reusing the old one if it fits.
func Resize[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, n+n/8)
	}
	return buffer[:n]
}
