;;;; Environment variables, which are never written into the skills: the way to read one is.

(defvar %*secrets* nil "What has been read from the environment, as (name . value).")

(defun uiop:getenv (name)
  "Return the value of the environment variable NAME, or NIL. Needs --allow env."
  (let ((secret (cons (copy-seq (string name)) (%getenv (string name)))))
    (and (cdr secret)
         (cdr (or (find secret %*secrets* :test #'equal) (car (push secret %*secrets*)))))))

(defun sb-ext:posix-getenv (name)
  "Like UIOP:GETENV."
  (uiop:getenv name))

(defun %secret-marker (string)
  "If STRING is a value from the environment, or holds a long one, return how to make it again."
  (loop for (name . value) in %*secrets*
        for part = (if (search value string) value (quri:url-encode value))
        for start = (and (>= (length value) 8) (search part string))
        when (eq value string)
          do (%note-timing :environment) and return `(agent:call uiop:getenv ,name)
        when (and start (not (eq part value)) (equal part string))
          return `(agent:call quri:url-encode ,value)
        when start
          return `(agent:call concatenate string ,(subseq string 0 start) ,part
                              ,(subseq string (+ start (length part))))))

(defun %inert-p (form)
  "Can FORM be run again, with no effect and no need for any definition?"
  (if (consp form)
      (or (%memq (car form) '(quote function))
          (and (or (%memq (car form) '(uiop:getenv sb-ext:posix-getenv if or and when))
                   (member (symbol-package (car form)) '("BASE64" "BABEL" "QURI" "PPCRE")
                           :key #'find-package)
                   (%memq (car form) '(format concatenate subseq reverse string-trim string-upcase
                                       string-downcase parse-integer intern list + - * 1+ expt
                                       make-array make-hash-table)))
               (every #'%inert-p (cdr form))))
      (constantp form)))

(defun %environment-form-p (form)
  "Does FORM, which is a definition's or from %VALUE-FORM, make its value from the environment?"
  (if (%code-p form)
      (and (%mentions-p '(uiop:getenv sb-ext:posix-getenv) (list form) nil) (%inert-p form))
      (eq (%timing form) :environment)))

(defun %remakes-p (form value)
  "Is FORM, which made VALUE, the way to save it?"
  (if (eq (%kind value) 'ppcre:scanner)
      (and (consp form) (%inert-p form))
      (and (typep value '(or string number symbol)) (%environment-form-p form))))
