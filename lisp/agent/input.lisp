;;;; Standard input: piped data, and lines.

(defvar %*input* nil "The piped data, as the name of a symbol, which is a compact way to hold it.")

(defun %terminal-p ()
  (%same-items-p (%os "agent" "terminal") "true"))

(defun %input-ready-p (milliseconds)
  "Wait until stdin has data or has ended, and say whether it has."
  (not (%timed-out-p (%door milliseconds '("agent" "await")))))

(defun %input-line ()
  "Return the next line, or NIL at the end."
  (let ((line (%os-or-nil "agent" "line")))
    (and line (> (%size line) 0)
         (string-right-trim (list #\Newline (code-char 13)) (%reply-text line)))))

(defun %piped-text ()
  (if (%terminal-p)
      ""
      (progn (unless (%input-ready-p 2000)
               (%complain "waiting for stdin to end; add </dev/null to skip it."))
             (let ((reply (%door %for-ever '("agent" "stdin"))))
               (if (consp reply)
                   (%fail :fatal "cannot read stdin: ~a." (car reply))
                   (%with-plain-lines (%decode-input reply)))))))

(defun %decode-input (reply)
  (flet ((starts-p (&rest codes)
           (%starts-with-p (%list-to-object t (%map 'code-char codes)) reply)))
    (cond ((or (starts-p 65535 255 254) (starts-p 65535 254 255))
           (%fail :fatal "stdin is UTF-16. Convert it first, as with: iconv -f UTF-16 -t UTF-8"))
          ((or (%search (%make t (code-char 0)) reply 0)
               (and (%raw-p reply)
                    (find-if (lambda (char) (or (< (%id char) 7) (< 13 (%id char) 26)))
                             reply :end (min 4096 (%size reply)))))
           (%fail :fatal "stdin is binary data, not text."))
          ((%raw-p reply)
           (%complain "stdin is not UTF-8, so it is read as Latin-1 (Windows-1252).")
           (%from-windows (%from reply 1)))
          ((starts-p 65279) (%from reply 1))
          (t reply))))

(defun %from-windows (text)
  "Turn what are control characters in Latin-1 into the signs that Windows has at those codes."
  (let ((signs "€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ"))
    (dotimes (i (%size text) text)
      (when (eq (logand (%id (%ref text i)) 224) 128)
        (%set text i (%ref signs (- (%id (%ref text i)) 128)))))))

(defun %with-plain-lines (text)
  (let ((return (%make t (code-char 13))))
    (if (%search %newline text 0)
        (%replace-all (%join return %newline) %newline text)
        (%replace-all return %newline text))))

(defun %question-with-input (words)
  "Return the message for a question in WORDS and whatever is piped. Large data stays in Lisp."
  (let* ((asked (and words (> (%size (%trim-blanks words)) 0)))
         (text (progn (when asked (%check-model-settings)) (%piped-text)))
         (blank (eq (%skip-blanks text 0 (%size text)) (%size text))))
    (setq %*input* (%symbol text))
    (cond (blank (if asked words (%usage "there is no question, in the arguments or on stdin.")))
          ((> (%size text) %result-limit)
           (format nil "~@[~a~%~%~]Piped data, ~d characters long, is in the Lisp string *input*. ~
                        Compute on it: (parse-csv *input*) gives rows of strings, and parse-number ~
                        reads one. It starts:~%~a"
                   (and asked words) (%size text) (%slice text 0 2000)))
          (asked (format nil "~a~%~%Piped data, also in the Lisp string *input*:~%~a" words text))
          (t (%trim-blanks text)))))
