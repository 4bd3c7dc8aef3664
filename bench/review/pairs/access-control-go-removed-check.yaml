concern: access-control
file: internal/api/projects.go
before: |
  package api

  import "net/http"

  func (s *Server) deleteProject(w http.ResponseWriter, r *http.Request) {
  	project, err := s.projects.Find(r.Context(), r.PathValue("id"))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	if project.OwnerID != currentUser(r).ID {
  		w.WriteHeader(http.StatusForbidden)
  		return
  	}
  	s.projects.Delete(project.ID)
  	w.WriteHeader(http.StatusNoContent)
  }
flawed: |
  package api

  import "net/http"

  func (s *Server) deleteProject(w http.ResponseWriter, r *http.Request) {
  	project, err := s.projects.Find(r.Context(), r.PathValue("id"))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	s.projects.Delete(r.Context(), project.ID)
  	w.WriteHeader(http.StatusNoContent)
  }
fixed: |
  package api

  import "net/http"

  func (s *Server) deleteProject(w http.ResponseWriter, r *http.Request) {
  	project, err := s.projects.Find(r.Context(), r.PathValue("id"))
  	if err != nil {
  		http.NotFound(w, r)
  		return
  	}
  	if project.OwnerID != currentUser(r).ID {
  		w.WriteHeader(http.StatusForbidden)
  		return
  	}
  	s.projects.Delete(r.Context(), project.ID)
  	w.WriteHeader(http.StatusNoContent)
  }
flawed_lines: [11]
