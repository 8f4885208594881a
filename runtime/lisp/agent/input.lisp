;;;; What is piped, or named with -f: finding out what it is, and which of it is the question.

(%defrecord datum
  datum-name                            ; the file's, or NIL for stdin
  datum-type                            ; the media type
  datum-contents)                       ; a text, or else bytes

(defvar *data* nil "What has yet to go with a question that was answered.")
(defvar *piped-question* nil "Stdin, if it was the question.")

(defun text-p (datum)
  (equal (datum-type datum) "text/plain"))

(defun agent-gather ()
  "Return the question that the command line and stdin ask, or NIL if there is only --new."
  (let* ((words (setting :words))
         (files (named-files))
         (piped (and (not (and words files)) (read-datum nil)))
         (text (and piped (text-p piped) (datum-contents piped))))
    (when (and words files (setting :piped) (not (member "-" (setting :files) :test #'equal)))
      (%service :trace "[-f leaves stdin alone. To send that too, add -f -]"))
    (cond ((or words (not text)) (setf *data* (append files (and piped (list piped)))))
          ((blank-text-p text) (setf *data* files))
          (files (setf words (%trim-blanks text) *data* files))
          ((not (small-p text 1)) (setf *data* (list piped)))
          ;; Stdin is the question. If it is a mere line, it does not replace the data that is kept.
          (t (setf words (%trim-blanks text) *piped-question* piped
                   *data* (and (find #\Newline words) (list piped)))))
    (cond ((or words *data*) (%service :check))
          ((not (setting :new))
           (fail :usage "there is no question, in the arguments or on stdin.")))
    (when (setting :new)
      (%service :trace (serve-new)))
    (or words (and *data* ""))))

(defun named-files ()
  (loop for file in (setting :files)
        when (read-datum (if (equal file "-") nil file)) collect it))

(defun read-datum (file)
  "Return what is in FILE, or for NIL on stdin, unless that is a terminal or /dev/null."
  (let* ((bytes (%service :data file)) (type (and bytes (signature-in bytes +media-types+))))
    (cond ((not bytes) nil)
          ((not type) (%make 'datum file "text/plain" (text-from bytes (or file "stdin"))))
          ((and (%starts-with-p "image/" type) (> (length bytes) (* 5 1024 1024)))
           (fail :fatal "~a is a picture of ~,1f MB, and providers take at most 5 MB. Make it ~
                         smaller first, as with: magick in.png -resize 50% out.jpg"
                 (or file "stdin") (/ (length bytes) 1048576)))
          (t (%make 'datum file type bytes)))))

;;; The first bytes decide. In a signature, NIL stands for any byte.

(defconstant +media-types+
    '(("image/png" 137 "PNG") ("image/jpeg" 255 216 255) ("image/gif" "GIF87a")
      ("image/gif" "GIF89a") ("image/webp" "RIFF" nil nil nil nil "WEBP")
      ("application/pdf" "%PDF-")))

(defconstant +utf-16+ "UTF-16. Convert it first, as with: iconv -f UTF-16 -t UTF-8")

(defconstant +refused-types+
    `((,+utf-16+ 255 254) (,+utf-16+ 254 255)
      ("compressed binary data. Unpack it first, with: gzip -dc" 31 139)
      ("compressed binary data. Unpack it first, with: xz -dc" 253 "7zXZ")
      ("compressed binary data. Unpack it first, with: zstd -dc" 40 181 47 253)
      ("compressed binary data. Unpack it first, with: bzip2 -dc" "BZh" nil "1AY&SY")
      ("binary data: a zip archive or an Office file. Use unzip -p, or save it as CSV or PDF."
       "PK" 3 4)))

(defun signature-in (bytes table)
  (loop for (meaning . signature) in table
        when (loop with i = 0
                   for part in signature
                   for text = (if (integerp part) (string (code-char part)) part)
                   always (and (< i (length bytes))
                               (or (not text)
                                   (%starts-with-p text (subseq bytes i (min (length bytes) 20)))))
                   do (incf i (if text (length text) 1)))
          return meaning))

(defun text-from (bytes source)
  (multiple-value-bind (text foreign-p) (%decode bytes)
    (let ((problem (or (signature-in bytes +refused-types+)
                       (binary-problem (subseq bytes 0 (min 4096 (length bytes))) foreign-p))))
      (when problem
        (fail :fatal "~a is ~a" source problem)))
    (when foreign-p
      (notice "~a has lines that are not UTF-8. They are read as Windows-1252." source))
    (plain-lines text)))

(defun binary-problem (start foreign-p)
  "A stray NUL does not make text binary, but many do, as do control codes in what is not UTF-8."
  (let ((nuls (%count (code-char 0) start)))
    (cond ((and foreign-p
                (find-if (lambda (code) (or (< 0 code 7) (< 13 code 26))) start :key #'char-code))
           +binary+)
          ((or (< nuls 3) (< (* 10 nuls) (length start))) nil)
          ((< 40 (/ (* 100 nuls) (length start)) 55) +utf-16+)
          (t +binary+))))

(defconstant +binary+
    "binary data. Convert it to text, PNG, JPEG, GIF, WebP or PDF first: `file` says what it is.")

(defun plain-lines (text)
  "Return TEXT with no byte order mark, and with a plain newline at the end of each line."
  (when (%starts-with-p (string (code-char 65279)) text)
    (setf text (subseq text 1)))
  (%replace-all (%join (string #\Return) (if (find #\Newline text) %newline "")) %newline text))
