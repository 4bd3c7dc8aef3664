concern: injection
file: internal/web/manuals.go
before: |
  package web

  import (
  	"net/http"
  	"os"
  	"path/filepath"
  )

  func manual(w http.ResponseWriter, r *http.Request) {
  	name := "index.pdf"
  	data, err := os.ReadFile(filepath.Join("/srv/manuals", name))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	w.Header().Set("Content-Type", "application/pdf")
  	w.Write(data)
  }
flawed: |
  package web

  import (
  	"net/http"
  	"os"
  	"path/filepath"
  )

  func manual(w http.ResponseWriter, r *http.Request) {
  	name := r.URL.Query().Get("name")
  	data, err := os.ReadFile(filepath.Join("/srv/manuals", name))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	w.Header().Set("Content-Type", "application/pdf")
  	w.Write(data)
  }
fixed: |
  package web

  import (
  	"net/http"
  	"os"
  	"path/filepath"
  )

  func manual(w http.ResponseWriter, r *http.Request) {
  	name := filepath.Base(r.URL.Query().Get("name"))
  	data, err := os.ReadFile(filepath.Join("/srv/manuals", name))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	w.Header().Set("Content-Type", "application/pdf")
  	w.Write(data)
  }
flawed_lines: [10]
