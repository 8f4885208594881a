;;;; Piped data: making text of it, keeping it for the next question, and telling the model of it.

(defvar *piped* nil "The text that was piped to this run, or that -f named.")

(defun input-file ()
  (beside (and (not (command-p "--eval")) (memory-file)) ".input.txt"))

(defun serve-input ()
  "Return the text for *INPUT*. Under --eval, stdin is not read until this is asked for."
  (let ((text (cond (*piped*)
                    ((setting "--file") (file-data))
                    ((command-p "--eval") (text-from (%service "data" nil) "stdin"))
                    ((input-file) (%service "read" (input-file))))))
    (setf *piped* nil)                  ; it is the model's now, to change if it likes
    (or text "")))

(defun file-data ()
  (text-from (%service "data" t) (setting "--file")))

(defun text-from (bytes source)
  (flet ((starts-p (&rest codes) (%starts-with-p (map 'string #'code-char codes) bytes)))
    (when (or (starts-p 255 254) (starts-p 254 255))
      (fail :fatal "~a is UTF-16. Convert it first, as with: iconv -f UTF-16 -t UTF-8" source)))
  (multiple-value-bind (text latin-1-p) (%decode bytes)
    (when (or (find (code-char 0) text)
              (and latin-1-p
                   (find-if (lambda (code) (or (< code 7) (< 13 code 26))) text
                            :key #'char-code :end (min 4096 (length text)))))
      (fail :fatal "~a is binary data, not text." source))
    (when latin-1-p
      (notice "~a is not UTF-8, so it is read as Latin-1 (Windows-1252)." source))
    (plain-lines text)))

(defun plain-lines (text)
  "Return TEXT with no byte order mark, and with a plain newline at the end of each line."
  (when (%starts-with-p (string (code-char 65279)) text)
    (setf text (subseq text 1)))
  (%replace-all (%join (string #\Return) (if (find #\Newline text) %newline "")) %newline text))

(defun agent-question (bytes)
  "Return the question that the command line and the BYTES of stdin ask, or NIL for none."
  (let* ((piped (text-from bytes "stdin"))
         (given (setting "words"))
         (words (if (and given (not (blank-text-p given))) given nil))
         (data (if (setting "--file") (file-data) piped)))
    (when (and (setting "--file") (not words) (not (blank-text-p piped)))
      (setf words (%trim-blanks piped)))
    (cond ((or words (not (blank-text-p data))) (%service "check"))
          ((not (setting "--new"))
           (fail :usage "there is no question, in the arguments or on stdin.")))
    (when (setting "--new")
      (%service "trace" (new-conversation)))
    (cond ((blank-text-p data) (or words :null))
          ((or words (not (small-p data))) (with-data words data))
          ;; Stdin is the question. If it is a mere line, it does not replace the data that is kept.
          (t (cond ((find #\Newline (%trim-blanks data)) (keep-input data))
                   ((not (and (input-file) (probe-file (input-file)))) (setf *piped* data)))
             (%trim-blanks data)))))

(defun small-p (data)
  (and (< (length data) *context*) (<= (tokens data) (floor *context* 4))))

(defun keep-input (data)
  (setf *piped* data)
  (when (input-file)
    (with-lock (%service "save" (input-file) data))))

(defun with-data (words data)
  "Return the question in WORDS with DATA, or if that is large, with only its size and its ends."
  (keep-input data)
  (let ((size (length data)) (shown (min 2000 (floor *context* 3))))
    (if (or (small-p data) (<= size (* 2 shown)))
        (format nil "~@[~a~%~%~]Piped data, also in the Lisp string *input*:~%~a" words data)
        (format nil "~@[~a~%~%~]Piped data, ~d characters in ~d line~:p, is in the Lisp string ~
                     *input*: compute on it. It starts:~%~a~%[...]~%It ends:~%~a"
                words size (1+ (count #\Newline data :end (1- size)))
                (subseq data 0 shown) (subseq data (- size (floor shown 2)))))))
