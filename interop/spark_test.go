package interop

import (
	"bytes"
	"encoding/hex"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters/spark"
)

// Each directory in testdata/spark is the output of testdata/spark_job.py in the release that it is named for.
func TestStoredSparkFilters(t *testing.T) {
	for _, release := range must(os.ReadDir("testdata/spark")) {
		t.Run(release.Name(), func(t *testing.T) {
			checkSparkOutput(t, filepath.Join("testdata/spark", release.Name()))
		})
	}
}

// With go test -artifacts, the job's input and output are kept.
func TestSparkJob(t *testing.T) {
	sparkSubmit := os.Getenv("WINNOW_SPARK_SUBMIT")
	if sparkSubmit == "" {
		t.Skip("WINNOW_SPARK_SUBMIT is not set; run make test-spark")
	}
	jobDirectory := t.ArtifactDir()
	goDirectory := filepath.Join(jobDirectory, "go")
	if err := os.Mkdir(goDirectory, 0o777); err != nil {
		t.Fatal(err)
	}
	writeSparkRows(t, filepath.Join(jobDirectory, "values.jsonl"))
	writeGoFilters(t, filepath.Join(goDirectory, "int32"), sampleInt32s())
	writeGoFilters(t, filepath.Join(goDirectory, "int64"), sampleInt64s())
	writeGoFilters(t, filepath.Join(goDirectory, "string"), sampleStrings())
	writeGoFilters(t, filepath.Join(goDirectory, "bytes"), sampleByteSlices())

	job := exec.CommandContext(t.Context(), sparkSubmit, must(filepath.Abs("testdata/spark_job.py")))
	job.Dir, job.Env = jobDirectory, append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	if output, err := job.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", sparkSubmit, err, output)
	}
	t.Run("written by Spark", func(t *testing.T) { checkSparkOutput(t, filepath.Join(jobDirectory, "spark")) })
	t.Run("written by Go", func(t *testing.T) { checkSparkFilters(t, goDirectory) })
}

func writeSparkRows(t *testing.T, path string) {
	type row struct {
		IsMember bool   `json:"isMember"`
		Int32    int32  `json:"int32"`
		Int64    int64  `json:"int64"`
		String   string `json:"string"`
		Bytes    []byte `json:"bytes"`
	}
	int32s, int64s, stringValues, byteSlices := sampleInt32s(), sampleInt64s(), sampleStrings(), sampleByteSlices()
	var lines []byte
	for i := range int32s {
		line := must(json.Marshal(row{i < memberCount, int32s[i], int64s[i], stringValues[i], byteSlices[i]}))
		lines = append(append(lines, line...), '\n')
	}
	if err := os.WriteFile(path, lines, 0o666); err != nil {
		t.Fatal(err)
	}
}

// writeGoFilters writes a filter of each version. At this rate, New does not select Spark's own size.
func writeGoFilters[T spark.Value](t *testing.T, pathPrefix string, values []T) {
	for name, newFilter := range map[string]func(int, float64) (*spark.Filter[T], error){
		"v1": spark.NewV1[T], "v2": spark.New[T],
	} {
		f := must(newFilter(memberCount, 1e-6))
		f.AddBatch(values[:memberCount])
		if err := os.WriteFile(pathPrefix+"-"+name+".bloom", must(f.MarshalBinary()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func checkSparkOutput(t *testing.T, directory string) {
	checkSparkFilters(t, directory)
	t.Run("Create", func(t *testing.T) { checkSparkSizes(t, filepath.Join(directory, "sizes.json")) })
}

func checkSparkFilters(t *testing.T, directory string) {
	checkSparkColumn(t, filepath.Join(directory, "int32"), sampleInt32s())
	checkSparkColumn(t, filepath.Join(directory, "int64"), sampleInt64s())
	checkSparkColumn(t, filepath.Join(directory, "string"), sampleStrings())
	checkSparkColumn(t, filepath.Join(directory, "bytes"), sampleByteSlices())
}

// checkSparkColumn checks that each filter that Spark queried gives Spark's results, and that adding and
// merging the same values gives the same bytes.
func checkSparkColumn[T spark.Value](t *testing.T, pathPrefix string, values []T) {
	resultPaths := must(filepath.Glob(pathPrefix + "-*.found"))
	if len(resultPaths) == 0 {
		t.Fatalf("Glob(%s-*.found) returned 0 paths, want at least 1", pathPrefix)
	}
	for _, resultPath := range resultPaths {
		path := strings.TrimSuffix(resultPath, ".found")
		t.Run(filepath.Base(path), func(t *testing.T) {
			stored, results := must(os.ReadFile(path+".bloom")), must(os.ReadFile(resultPath))
			f, found := must(spark.Read[T](bytes.NewReader(stored))), make([]bool, len(values))
			f.ContainsBatch(values, found)
			for i, value := range values {
				if want := results[i] == '1'; found[i] != want || f.Contains(value) != want {
					t.Fatalf("value %v: ContainsBatch = %v, Contains = %v, want %v as from mightContain",
						value, found[i], f.Contains(value), want)
				}
			}

			single, batch := f.Clone(), f.Clone()
			single.Reset()
			batch.Reset()
			for _, value := range values[:memberCount/2] {
				single.Add(value)
			}
			batch.AddBatch(values[memberCount/2 : memberCount])
			if err := single.Merge(batch); err != nil || !bytes.Equal(must(single.MarshalBinary()), stored) {
				t.Errorf("Merge = %v, MarshalBinary equals %s.bloom = %t; want nil, true",
					err, path, bytes.Equal(must(single.MarshalBinary()), stored))
			}
		})
	}
}

func checkSparkSizes(t *testing.T, path string) {
	var sizes []struct {
		Capacity int     `json:"capacity"`
		Rate     float64 `json:"rate"`
		Header   string  `json:"header"`
	}
	if err := json.Unmarshal(must(os.ReadFile(path)), &sizes); err != nil {
		t.Fatal(err)
	}
	for _, size := range sizes {
		want, create := must(hex.DecodeString(size.Header)), spark.Create[int64]
		if version := want[3]; version == 1 {
			create = spark.CreateV1[int64]
		}
		if got := must(must(create(size.Capacity, size.Rate)).MarshalBinary())[:len(want)]; !bytes.Equal(got, want) {
			t.Errorf("create(%d, %v): header = %x, want %x", size.Capacity, size.Rate, got, want)
		}
	}
}
