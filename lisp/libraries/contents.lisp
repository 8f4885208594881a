;;;; What is in files: opening, reading and writing them. All of this needs --allow files.

(defun open (pathname &key (direction :input) (element-type 'character) (if-exists :error)
                        (if-does-not-exist (cond ((eq direction :probe) nil)
                                                 ((eq direction :input) :error)
                                                 ((%memq if-exists '(:append :overwrite)) :error)
                                                 (t :create)))
                        (external-format :default))
  "Return a stream that reads or writes the file."
  (%check-type direction '(member :input :output :io :probe))
  (let ((path (%path pathname)) (format (if (%octet-type-p element-type) :octets external-format)))
    ;; Adding nothing to a file finds its size, and whether it may be written.
    (multiple-value-bind (found failure)
        (%try-file (case direction (:input "read") (:probe "status") (t "append")) path)
      (let* ((missing (eq (first failure) :missing))
             (made (and missing (eq if-does-not-exist :create) (%file "create" path))))
        (cond ((and missing (not made))
               (and if-does-not-exist (%file-error path "it does not exist")))
              ((eq (first failure) :oversized) (%unread-file path :oversized))
              ((and failure (not made)) (%file-error path (second failure)))
              ((eq direction :probe) (%unread-file path nil))
              ((eq direction :input) (%file-stream path (or found "") format))
              ((not (or made if-exists)) nil)
              (t (%open-output path direction (if made :append if-exists) (or found 0) format
                               (and (not (eq if-exists :append)) made))))))))

(defun %octet-type-p (type)
  (cond ((%memq type '(character :default)) nil)
        ((or (eq type 'unsigned-byte) (equal type '(unsigned-byte 8))) t)
        ((subtypep type 'character) nil)
        ((and (typep 255 type) (subtypep type '(unsigned-byte 8))) t)
        (t (%unsupported (format nil "A stream of ~s" type)))))

(defun %file-stream (path bytes format)
  (let* ((encoding (if (eq format :octets) format (%encoding format)))
         (text (if (eq format :octets) bytes (%decoded bytes format)))
         (foreign-p (and (eq encoding :default) (/= (%utf-8-size text) (%size bytes)))))
    (%with-encoding (%classed (%input-stream text 0) 'file-stream path)
                    (if foreign-p :guessed encoding))))

(defun %unread-file (path state)
  "Return a stream that knows only the name and the length of its file."
  (let ((stream (%file-stream path "" :default)))
    (setf (%stream-state stream) state (%stream-passed stream) (fourth (%file "status" path)))
    stream))

(defun %open-output (path direction action size format made)
  "MADE is the path of a file that was made for this stream, and goes if that is aborted."
  (case action
    (:error (%file-error path "it already exists; use :if-exists :supersede"))
    ((:append :overwrite :supersede :rename-and-delete :new-version))
    (t (%unsupported (format nil ":IF-EXISTS ~s" action))))
  (let* ((in-place-p (or (eq direction :io) (eq action :overwrite)))
         (keeps-p (%memq action '(:append :overwrite)))
         (stream (%file-stream path (if (and in-place-p keeps-p) (%file "read" path) "") format))
         (operation (if (and keeps-p (not in-place-p)) "append" "write"))
         (changed-p (not keeps-p)))
    (cond ((not in-place-p) (setf (%stream-text stream) nil
                                  (%stream-passed stream) (if keeps-p size 0)))
          ((eq action :append) (file-position stream :end)))
    (setf (%stream-buffer stream) (%object t)
          (%stream-sink stream)
          (lambda (stream event)
            (when in-place-p
              (%write-in-place stream))
            (cond ((not event) (setq changed-p t))
                  ((eq event :abort) (and made (%try-file "delete" made)))
                  ((not changed-p))
                  ;; Old contents that need care stay until all of the new can be judged.
                  ((and (eq event :finish) (equal operation "write")
                        (some #'identity (%file "survey" path))))
                  (t (setq changed-p nil)
                     (if in-place-p
                         (%save-text stream operation (%stream-text stream))
                         (%save-text stream (shiftf operation "append") (%unsent stream)))))))
    stream))

(defun %write-in-place (stream)
  "Put what was just written to STREAM at its position in its text."
  (let ((text (%stream-text stream)) (new (%unsent stream)) (start (%stream-position stream)))
    (%resize text (max (%size text) (+ start (%size new))) #\Space)
    (replace text new :start1 start)
    (setf (%stream-position stream) (+ start (%size new)) (%stream-passed stream) 0)))

(defun %save-text (stream operation text)
  (let* ((path (%stream-target stream))
         (encoding (%stream-encoding stream))
         (foreign-p (and (%memq encoding '(:default :guessed :latin-1)) (not (%ascii-text-p text))
                         (first (%file "survey" path)))))
    (when (and foreign-p (not (eq encoding :latin-1)))
      (%file-error path (format nil "it is not UTF-8, so it is left as it is. Write it with ~
                                     :external-format :latin-1 to keep its bytes, or :utf-8 to ~
                                     convert it.")))
    ;; Such a file may well have been read as :CP1252, which is Latin-1 with a few more signs.
    (%file operation path (%encoded text (if foreign-p :cp1252 encoding)))))

(defmacro with-open-file ((variable pathname &rest options) &body body)
  "Run BODY with VARIABLE bound to a stream that OPEN makes, and close that afterwards."
  `(with-open-stream (,variable (open ,pathname ,@options)) ,@body))

(defun file-length (stream)
  "Return the size in octets of the file that STREAM is on."
  (let ((stream (%check-type (%side stream nil) 'file-stream)))
    (if (%stream-text stream)
        (+ (%stream-passed stream) (%size-in stream (%stream-text stream)))
        (file-position stream))))

(defun file-string-length (stream object)
  "Return how far writing the string or character OBJECT would move the position of STREAM."
  (%size-in (%side stream t) (%simple (string object))))

(defun stream-external-format (stream)
  "Return the encoding of STREAM."
  (let ((encoding (%stream-encoding (%side stream nil))))
    (case encoding (:default :utf-8) (:guessed :cp1252) ((:octets nil) :default) (t encoding))))

(defvar *load-pathname* nil "The file that LOAD is running, as it was named.")
(defvar *load-truename* nil "The file that LOAD is running.")

(defun load (pathname &key verbose print (if-does-not-exist t) (external-format :default))
  "Run the forms in the file, and return true."
  (let ((in (if (streamp pathname)
                pathname
                (flet ((try (path missing)
                         (open path :if-does-not-exist missing :external-format external-format)))
                  (or (and (not (pathname-type pathname))
                           (or (try pathname nil) (try (%join (namestring pathname) ".lisp") nil)))
                      (try pathname (and if-does-not-exist :error))))))
        (*package* *package*)
        (*readtable* *readtable*))
    (when in
      (let* ((*load-pathname* (and (typep in 'file-stream) (pathname in)))
             (*load-truename* (and *load-pathname* (truename in))))
        (loop for form = (read in nil in) until (eq form in) do (eval form))
        t))))

;;; UIOP's helpers

(defun uiop:read-file-string (pathname &rest options)
  "Return the text of the file."
  (%rest-of (%input (apply #'open pathname options))))

(defun uiop:read-file-lines (pathname &rest options)
  "Return the lines of the file."
  (uiop:slurp-stream-lines (apply #'open pathname options)))

(defun uiop:read-file-forms (pathname)
  "Return the forms in the file."
  (uiop:slurp-stream-forms (open pathname)))

(defun uiop:read-file-form (pathname)
  "Return the first form in the file."
  (read (open pathname)))

(defun uiop:slurp-stream-string (stream) "Return the rest of STREAM." (%rest-of (%input stream)))

(defun uiop:slurp-stream-lines (stream)
  "Return the rest of STREAM's lines, which may end in CRLF."
  (%lines (%replace-all (%make t #\Return #\Newline) %newline (%rest-of (%input stream)))))

(defun uiop:slurp-stream-forms (stream)
  "Return the rest of STREAM's forms."
  (loop for form = (read stream nil stream) until (eq form stream) collect form))

(defmacro uiop:with-temporary-file ((&key stream pathname directory prefix suffix (type "tmp") keep
                                       (direction :io) (element-type ''character)
                                       (external-format :default))
                                    &body body)
  "Run BODY with a new file's STREAM and PATHNAME, and then delete it unless KEEP is true. What
follows :CLOSE-STREAM in BODY runs with the stream closed."
  (let* ((path (or pathname (%temp)))
         (after (member :close-stream body))
         (before (if stream
                     `(with-open-file (,stream ,path :direction ,direction :if-exists :append
                                                     :element-type ,element-type
                                                     :external-format ,external-format)
                        ,@(ldiff body after))
                     `(let () ,@(ldiff body after)))))
    `(let ((,path (%temporary-file ,directory ,prefix ,suffix ,type)))
       (unwind-protect (progn ,before ,@(rest after))
         (unless ,keep
           (uiop:delete-file-if-exists ,path))))))

(defun %temporary-file (folder prefix suffix type)
  (pathname (%file "create-private"
                   (format nil "~a~a~36r~@[~a~]~@[.~a~]"
                           (%as-folder (%path (or folder (uiop:temporary-directory))))
                           (or prefix "tmp") (random (expt 36 10) (make-random-state t))
                           suffix type))))

(defun uiop:frob-substrings (string substrings &optional frob)
  "Replace each of SUBSTRINGS in STRING by FROB: a string, NIL for nothing, or a function that is
given the substring and a function to call on its replacement."
  (if substrings
      (let ((old (string (first substrings))) (start 0))
        (with-output-to-string (out)
          (flet ((emit (text) (princ text out)))
            (loop for found = (and (plusp (length old)) (search old string :start2 start))
                  for gap = (subseq string start found)
                  do (emit (uiop:frob-substrings gap (rest substrings) frob))
                  while found
                  do (if (functionp frob) (funcall frob old #'emit) (emit (or frob "")))
                     (setq start (+ found (length old)))))))
      string))

;;; Alexandria's

(defun alexandria:read-file-into-string (pathname &rest options)
  "Return the text of the file."
  (apply #'uiop:read-file-string pathname options))

(defun alexandria:write-string-into-file (string pathname &rest options)
  "Write STRING to the file."
  (with-open-stream (out (apply #'open pathname :direction :output options))
    (and out (write-string string out))))

(defun alexandria:read-file-into-byte-vector (pathname)
  "Return the octets of the file."
  (%octets (%file "read" (%path pathname))))

(defun alexandria:write-byte-vector-into-file (octets pathname &rest options)
  "Write OCTETS to the file."
  (with-open-stream (out (apply #'%open-for-bytes pathname options))
    (and out (write-sequence octets out))))

(defun %open-for-bytes (pathname &rest options)
  (apply #'open pathname :direction :output :element-type '(unsigned-byte 8) options))

(defun alexandria:read-stream-content-into-string (stream)
  "Return the rest of STREAM."
  (%rest-of (%input stream)))

(defun alexandria:read-stream-content-into-byte-vector (stream)
  "Return the rest of a binary STREAM."
  (%octets (%rest-of (%usable stream nil :octets))))

(defun alexandria:copy-stream (input output &key element-type buffer-size finish-output)
  "Write the rest of INPUT to OUTPUT, and return how much that was."
  (let ((text (%rest-of (%any-input input))))
    (if (%binary-p input) (%write-bytes text output) (write-string text output))
    (when finish-output
      (finish-output output))
    (%size text)))

(defun uiop:copy-stream-to-stream (input output &key element-type buffer-size)
  "Write the rest of INPUT to OUTPUT."
  (alexandria:copy-stream input output)
  nil)
