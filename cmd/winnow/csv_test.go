package main

import (
	"runtime"
	"strings"
	"testing"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
)

func TestCSVVariantsGiveTheSameKeys(t *testing.T) {
	const (
		table      = "name,email\nAnn,a@x\nCy,c@x\n"
		semicolons = "name;email\nAnn;a@x\nCy;c@x\n"
		padded     = "name, email\nAnn,  a@x\nCy, \"c@x\"\n"
		emails     = "a@x\nc@x\n"
		years      = "name,2023,7\nAnn,a@x,1\nCy,c@x,2\n"
	)
	for _, c := range []inputCase{
		{"--csv -f email", padded, emails, padded},
		{"--csv -f 2 --header", padded, emails, padded},
		{"--csv -f 2", "1, a \n2,\" a\"\n", "a \n a\n", "1, a \n2,\" a\"\n"},
		{"--csv -f email", "sep=;\r\n" + semicolons, emails, semicolons},
		{"--csv -f 2", "\"sep=:\"\nAnn:a@x\n", "a@x\n", "Ann:a@x\n"},
		{"--csv -f email", "Customers,\n,\n\n" + table, emails, table},
		{"--csv -f email", "# 5\" disks, exported\n\"Two\nlines\"\n" + semicolons, emails, semicolons},
		{"--csv -f email", "Customers\nemail\n" + emails, emails, "email\n" + emails},
		{"--csv -f email", byteOrderMark + table + byteOrderMark + table, emails + emails, table},
		{"--csv -f email", "Email\n\n" + semicolons, emails, semicolons},
		{"--csv -f email", "Email,\nMarch,\n,\n" + table, emails, table},
		{"--csv -f email", ",email\n0,email\n", "email\n", ",email\n0,email\n"},
		{"--csv -f email", table + "\"name\", \"email\"\n", emails, table},
		{"--csv -f name", strings.Repeat("sep=;\n"+semicolons, 2), "Ann\nCy\nAnn\nCy\n", semicolons},
		{"--csv -f email", "name,email\nAnn,name\nemail,email\n", "name\nemail\n",
			"name,email\nAnn,name\nemail,email\n"},
		{"--csv --header -f 1", "0,1\n0,1\n1,0\n", "0\n1\n", "0,1\n0,1\n1,0\n"},
		{"--csv -f 02134", "name,02134\nAnn,x\n", "x\n", "name,02134\nAnn,x\n"},
		{"--csv --header -f 007", "name,007\nAnn,x\n", "x\n", "name,007\nAnn,x\n"},
		{"--csv --header -f 1", semicolons, "Ann\nCy\n", semicolons},
		{"--csv --header -f 1", "name;price, EUR\nAnn;15\n", "Ann\n", "name;price, EUR\nAnn;15\n"},
		{"--csv --header -f 1", "name,a|b|c\nAnn,x\n", "Ann\n", "name,a|b|c\nAnn,x\n"},
		{"--csv -f 2023", years, emails, years},
		{"--csv -f 2023", "Report\n" + years, emails, years},
		{"--csv --header -f 7", years, "1\n2\n", years},
		{"--header -f 1", "PID CMD\n1 sleep 5\n", "1\n", "PID CMD\n1 sleep 5\n"},
	} {
		c.checkEveryCommand(t)
	}
}

func TestAmbiguousTablesAreErrors(t *testing.T) {
	const shifted = "name,city,email\nAnn,Oslo,a@x\nLee, Cy,Rome,c@x\n"
	const counts = "line 3: the record has 4 fields, but the header has 3"
	for _, c := range []struct{ flags, input, want string }{
		{"--csv -f email", shifted, counts},
		{"--csv -f name --skip-missing", strings.ReplaceAll(shifted, "Rome", `"Rome"`), counts},
		{`-d \t --header -f 3`, strings.ReplaceAll(shifted, ",", "\t"), counts},
		{"--csv -f email", strings.TrimSuffix(shifted, "c@x\n"), counts},
		{"--csv -f email", "Title\n\n" + shifted, "line 5: the record has 4 fields"},
		{"--csv -f mail", "Title\nname,email\n", `line 2: no column "mail": with --delimiter ","`},
		{"--csv -f email", "name,type\nAnn,phone\nCy,email\n", "line 3 contains the column name, but an earlier"},
		{"--csv -f email", strings.Repeat("title\n", 101) + "email\n", `line 1: no column "email"`},
		{"--csv --header -f 1", "name;price, EUR\nAnn;1,5\n", `line 1: both "," and ";" separate fields`},
		{"--csv --header -f 2", "Title,,\n,,\n" + shifted, `line 1: "Title,," is a title`},
		{"-d , --header -f 1", "Group,,,Sum\na,b,c,d\n", "is a title"},
		{"--csv --header -f 2", "Title\nid,1,2\n", "line 2: the record has 3 fields, but the header has 1"},
		{"--csv -f id --skip-missing", "id,n\n1,2\nn,id\n1,7\n", "line 3: the header is repeated with a different"},
		{`-d \t --header -f 1`, "id\tn\n1\t2\nn\tid\n1\t7\n", "line 3: the header is repeated with a different"},
		{"--csv -f 3", "3,x\n", "line 1: no field 3"},
	} {
		checkEveryCommandFails(t, c.flags, c.input, c.want)
	}
}

func TestWideRecordsAllocateLinearMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: reads records of 16 MiB")
	}
	record := `"id"` + strings.Repeat(",", records.MaxBytes-len(`"id"`)) + "\n"
	input := compressGzip(record + strings.Replace(record, "id", "a", 1))
	want := buildFilterBytes(t, "a\n")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := buildFilterBytes(t, input, "--csv", "-f", "id")
	runtime.ReadMemStats(&after)
	if got != want {
		t.Errorf("build --csv -f id = %x, want %x", got, want)
	}
	if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > 10*records.MaxBytes {
		t.Errorf("build --csv -f id allocated %d bytes, want at most %d", allocatedBytes, 10*records.MaxBytes)
	}
}
