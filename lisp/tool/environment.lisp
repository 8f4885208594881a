;;;; Environment variables, which are never written into the skills.

(defun uiop:getenv (name)
  "Return the value of the environment variable NAME, or NIL. Needs --allow env."
  (let ((value (%getenv (string name))))
    (and (string/= name "OPENROUTER_API_KEY") value)))

(defun sb-ext:posix-getenv (name)
  "Like UIOP:GETENV."
  (uiop:getenv name))
