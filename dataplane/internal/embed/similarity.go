package embed

// Similarity returns the cosine of two unit vectors of one model, or 0 if their sizes differ.
func Similarity(a, b []float32) float64 {
	if len(a) != len(b) {
		return 0
	}
	var sum float32
	for i, value := range a {
		sum += value * b[i]
	}
	return float64(sum)
}
