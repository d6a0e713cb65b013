package interop

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/guava"
)

// A jvm is a running testdata/GuavaServer.java.
type jvm struct {
	requests  io.Writer
	responses *bufio.Reader
}

func startJVM(t *testing.T) jvm {
	requiredJar := os.Getenv("WINNOW_GUAVA_JAR")
	jar := cmp.Or(requiredJar, "/usr/share/java/guava.jar")
	_, jarErr := os.Stat(jar)
	_, jdkErr := exec.LookPath("javac")
	if err := errors.Join(jarErr, jdkErr); err != nil && requiredJar == "" {
		t.Skipf("needs Guava and a JDK: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}

	java := exec.Command("java", "-cp", jar, "testdata/GuavaServer.java")
	java.Stderr = os.Stderr
	requests, responses := must(java.StdinPipe()), must(java.StdoutPipe())
	if err := java.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(requests.Close(), java.Wait()); err != nil {
			t.Error(err)
		}
	})
	return jvm{requests, bufio.NewReader(responses)}
}

func (j jvm) callGuava(t *testing.T, fields ...string) string {
	t.Helper()
	_, writeErr := fmt.Fprintln(j.requests, strings.Join(fields, ","))
	response, readErr := j.responses.ReadString('\n')
	if err := errors.Join(writeErr, readErr); err != nil {
		t.Fatalf("calling %s in Java: %v", fields[0], err)
	}
	return strings.TrimSpace(response)
}

func encodeFilter[T guava.Value](f *guava.Filter[T]) string { return string(must(f.MarshalText())) }

func decodeFilter[T guava.Value](t *testing.T, text string) *guava.Filter[T] {
	t.Helper()
	f := new(guava.Filter[T])
	if err := f.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestGuavaCompatibility(t *testing.T) {
	j, encode := startJVM(t), base64.StdEncoding.EncodeToString
	checkFunnel(t, j, "int32", sampleInt32s(), func(value int32) string { return fmt.Sprint(value) })
	checkFunnel(t, j, "int64", sampleInt64s(), func(value int64) string { return fmt.Sprint(value) })
	checkFunnel(t, j, "string", sampleStrings(), func(value string) string { return encode([]byte(value)) })
	checkFunnel(t, j, "bytes", sampleByteSlices(), encode)
	t.Run("create", func(t *testing.T) { checkCreate(t, j) })
	t.Run("putAll", func(t *testing.T) { checkPutAll(t, j) })
}

// checkFunnel checks that lookups in a filter from Guava return Guava's results, and that adding the same
// values gives the same bytes.
func checkFunnel[T guava.Value](t *testing.T, j jvm, funnel string, values []T, format func(T) string) {
	var fields []string
	for _, value := range values {
		fields = append(fields, format(value))
	}
	// Guava's public create always selects strategy 1, so these filters are decoded from a constructed header.
	for strategy := range byte(2) {
		for _, shape := range []struct {
			probeCount byte
			wordCount  uint16
		}{{1, 64}, {4, 45}, {7, 90}, {133, 2000}} {
			t.Run(fmt.Sprintf("%s/strategy %d/%d probes", funnel, strategy, shape.probeCount), func(t *testing.T) {
				empty := base64.StdEncoding.EncodeToString(
					append([]byte{strategy, shape.probeCount, 0, 0, byte(shape.wordCount >> 8), byte(shape.wordCount)},
						make([]byte, 8*int(shape.wordCount))...))
				filled := j.callGuava(t, append([]string{"put", funnel, empty}, fields[:memberCount]...)...)
				responses := j.callGuava(t, append([]string{"mightContain", funnel, filled}, fields...)...)

				f, found := decodeFilter[T](t, filled), make([]bool, len(values))
				f.ContainsBatch(values, found)
				for i, value := range values {
					if want := responses[i] == '1'; found[i] != want || f.Contains(value) != want {
						t.Fatalf("value %v: ContainsBatch = %v, Contains = %v, want %v as from mightContain",
							value, found[i], f.Contains(value), want)
					}
				}

				single, batch := decodeFilter[T](t, empty), decodeFilter[T](t, empty)
				batch.AddBatch(values[:memberCount])
				for _, value := range values[:memberCount] {
					single.Add(value)
				}
				if encodeFilter(single) != filled || encodeFilter(batch) != filled {
					t.Errorf("MarshalText = %s after Add and %s after AddBatch, want Guava's %s",
						encodeFilter(single), encodeFilter(batch), filled)
				}
			})
		}
	}
}

func checkCreate(t *testing.T, j jvm) {
	for _, capacity := range []int{-1, 0, 1, 2, 10, 100, 1000, 12_345, 100_000} {
		for _, rate := range []float64{0, 1e-80, 1e-12, 1e-6, 0.001, 0.01, 0.03, 0.1, 0.5, 0.9, 1} {
			want := j.callGuava(t, "create", "int64", fmt.Sprint(capacity), fmt.Sprint(rate))
			f, err := guava.Create[int64](capacity, rate)
			if want == "rejected" || err != nil {
				if want != "rejected" || !errors.Is(err, filters.ErrParameter) {
					t.Errorf(`Create(%d, %v) error = %v, Guava's create = %.8q; `+
						`want ErrParameter and "rejected", or neither`,
						capacity, rate, err, want)
				}
				continue
			}
			winnowBytes, guavaBytes := must(f.MarshalBinary()), must(base64.StdEncoding.DecodeString(want))
			if capacity < 10 && winnowBytes[1] == guavaBytes[1]+1 {
				guavaBytes[1]++ // Older releases select one probe fewer for some small filters.
			}
			if string(winnowBytes) != string(guavaBytes) {
				t.Errorf("Create(%d, %v): MarshalBinary = %d bytes with header %x, want %d with header %x",
					capacity, rate, len(winnowBytes), winnowBytes[:6], len(guavaBytes), guavaBytes[:6])
			}
		}
	}
}

func checkPutAll(t *testing.T, j jvm) {
	guavaFilter := j.callGuava(t, "put", "int64", j.callGuava(t, "create", "int64", "100", "1e-6"), "1")
	created, enlarged := must(guava.Create[int64](100, 1e-6)), must(guava.New[int64](100, 1e-6))
	created.Add(2)
	union := j.callGuava(t, "putAll", "int64", guavaFilter, encodeFilter(created))
	if err := created.Merge(decodeFilter[int64](t, guavaFilter)); err != nil || encodeFilter(created) != union {
		t.Errorf("Merge = %v with filter %s, want nil and putAll's filter %s",
			err, encodeFilter(created), union)
	}

	enlarged.Add(2)
	if got := j.callGuava(t, "mightContain", "int64", encodeFilter(enlarged), "1", "2"); got != "01" {
		t.Errorf("mightContain of keys 1 and 2 = %s after Add(2) to an enlarged filter, want 01 (false, true)", got)
	}
}
