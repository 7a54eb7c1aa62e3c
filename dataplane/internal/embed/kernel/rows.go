package kernel

import "math"

// Add sets dst to a + b.
//
//go:norace
func Add(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Transpose sets dst to scale times the transpose of src, which is rows × cols.
//
//go:norace
func Transpose(dst, src Matrix, rows, cols int, scale float32) {
	for row := range rows {
		for col, v := range src.Row(row, cols) {
			dst.Data[col*dst.Stride+row] = v * scale
		}
	}
}

// GELU replaces each x with x·Φ(x), to within 2e-6. len(x) must be a multiple of TileCols.
func GELU(x []float32) { gelu(x) }

// Softmax turns x[:n] into weights that sum to one. It uses x up to the next multiple of TileCols as scratch.
//
//go:norace
func Softmax(x []float32, n int) {
	x = x[:RoundUp(n, TileCols)]
	for i := n; i < len(x); i++ {
		x[i] = -math.MaxFloat32
	}
	softmax(x)
}

// Norm is a layer normalisation.
type Norm struct {
	Scale, Shift []float32 // of one length, a multiple of TileCols
	Epsilon      float32
}

// AddTo sets x to the normalisation of x + delta.
func (n *Norm) AddTo(x, delta []float32) {
	width := len(n.Scale)
	addNorm(x[:width], delta[:width], n.Scale, n.Shift[:width], n.Epsilon)
}

// geluPortable uses formula 7.1.28 of Abramowitz and Stegun, with √2 folded into its coefficients:
// Φ(-|x|) = ½·p(|x|)⁻¹⁶. Then x·Φ(x) = max(x, 0) - |x|·Φ(-|x|).
//
//go:norace
func geluPortable(x []float32) {
	for i, v := range x {
		abs := math.Float32frombits(math.Float32bits(v) &^ (1 << 31))
		a := abs
		if a > 8 { // the tail is nothing by now, and p¹⁶ would overflow
			a = 8
		}
		p := 1 + a*(0.0498673470+a*(0.0211410061+a*(0.0032776263+a*(0.0000380036+a*(0.0000488906+a*0.0000053830)))))
		p *= p
		p *= p
		p *= p
		p *= p
		x[i] = 0.5 * (v + abs - a/p)
	}
}

//go:norace
func softmaxPortable(x []float32) {
	top := x[0]
	for _, v := range x {
		top = max(top, v)
	}
	var sum float32
	for i, v := range x {
		x[i] = expNegative(v - top)
		sum += x[i]
	}
	scale := 1 / sum
	for i := range x {
		x[i] *= scale
	}
}

// expNegative returns eˣ for x ≤ 0 as 2ⁿ·eʳ, with |r| ≤ ½·ln 2 and eʳ from its Taylor series.
// It stops at e⁻⁴⁰, so that no later product is subnormal.
func expNegative(x float32) float32 {
	x = max(x, -40)
	n := int32(x*math.Log2E - 0.5)
	r := x - float32(n)*math.Ln2
	p := 1 + r*(1+r*(1./2+r*(1./6+r*(1./24+r*(1./120+r*(1./720))))))
	return p * math.Float32frombits(uint32(n+127)<<23)
}

//go:norace
func addNormPortable(x, delta, scale, shift []float32, epsilon float32) {
	var mean, variance float32
	for i := range x {
		x[i] += delta[i]
		mean += x[i]
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	inverse := float32(1 / math.Sqrt(float64(variance/float32(len(x))+epsilon)))
	for i, v := range x {
		x[i] = (v-mean)*inverse*scale[i] + shift[i]
	}
}
