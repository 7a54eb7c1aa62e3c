package safetensors

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
)

func file(header string, values ...float32) []byte {
	data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	data, _ = binary.Append(data, binary.LittleEndian, values)
	return data
}

// pair holds the tensors "v" and "w".
func pair(v, w []float32) []byte {
	return file(fmt.Sprintf(`{"__metadata__":{"format":"pt"},"v":{"dtype":"F32","shape":[%d],"data_offsets":[0,%d]},`+
		`"w":{"dtype":"F32","shape":[%d],"data_offsets":[%[2]d,%[4]d]}}  `, len(v), 4*len(v), len(w), 4*(len(v)+len(w))),
		slices.Concat(v, w)...)
}

func read(data []byte, shape ...int) ([]float32, error) {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return f.Float32("w", shape...)
}

func check(t *testing.T, property any) {
	t.Helper()
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestATensorReadsBackAsWritten(t *testing.T) {
	check(t, func(v, w []float32, repeats uint16) bool {
		w = slices.Repeat(w, int(repeats%1000)) // often longer than the read buffer
		got, err := read(pair(v, w), len(w))
		return err == nil && slices.Equal(got, w)
	})
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	check(t, func(v, w []float32, at uint16) bool {
		data := pair(v, w)
		_, err := read(data[:int(at)%len(data)], len(w))
		return err != nil
	})
}

func TestAWrongTensorIsNamed(t *testing.T) {
	for want, header := range map[string]string{
		"is missing":       `{}`,
		`type "F16"`:       `{"w":{"dtype":"F16","shape":[2],"data_offsets":[0,4]}}`,
		"shape [1 2]":      `{"w":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}}`,
		"do not fit":       `{"w":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}}`,
		"bytes -8 to 0":    `{"w":{"dtype":"F32","shape":[2],"data_offsets":[-8,0]}}`,
		"bytes 8 to 0":     `{"w":{"dtype":"F32","shape":[2],"data_offsets":[8,0]}}`,
		"bytes 4 to 12":    `{"w":{"dtype":"F32","shape":[2],"data_offsets":[4,12]}}`,
		"cannot unmarshal": `{"w":7}`,
	} {
		if _, err := read(file(header, 1, 2), 2); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `"w"`) {
			t.Errorf("%s: got %v, want it to say %q", header, err, want)
		}
	}
}

func FuzzAReadStaysInsideTheFile(f *testing.F) {
	f.Add(pair([]float32{1}, []float32{2, 3}), 2)
	f.Add(file(`{"w":{"dtype":"F32","shape":[1073741824],"data_offsets":[0,0]}}`), 1<<30)
	f.Add(bytes.Repeat([]byte{0xff}, 16), 0)
	f.Fuzz(func(t *testing.T, data []byte, n int) {
		if values, err := read(data, n); err == nil && (len(values) != n || 4*n > len(data)) {
			t.Errorf("read %d values for a shape of %d from %d bytes", len(values), n, len(data))
		}
	})
}
