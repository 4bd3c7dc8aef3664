concern: secrets
file: internal/auth/issue.go
before: ""
flawed: |
  package auth

  import "github.com/golang-jwt/jwt/v5"

  func (s *Service) Issue(claims jwt.RegisteredClaims) (string, error) {
  	unsigned := jwt.NewWithClaims(jwt.SigningMethodHS256, claims)
  	return unsigned.SignedString([]byte("fake-fake-fake-fake-0000"))
  }
fixed: |
  package auth

  import "github.com/golang-jwt/jwt/v5"

  func (s *Service) Issue(claims jwt.RegisteredClaims) (string, error) {
  	unsigned := jwt.NewWithClaims(jwt.SigningMethodHS256, claims)
  	return unsigned.SignedString(s.config.SigningKey)
  }
flawed_lines: [7]
