;;;; What is in files: opening, reading and writing them. This needs --allow read or files.

(defun open (pathname &key (direction :input) (element-type 'character) (if-exists :error)
                        (if-does-not-exist (cond ((eq direction :probe) nil)
                                                 ((eq direction :input) :error)
                                                 ((%memq if-exists '(:append :overwrite)) :error)
                                                 (t :create)))
                        (external-format :default))
  "Return a stream that reads or writes the file."
  (%check-type direction '(member :input :output :io :probe))
  (let ((path (%path pathname)) (format (if (%octet-type-p element-type) :octets external-format)))
    (if (%memq direction '(:input :probe))
        (%open-input path direction if-does-not-exist format)
        (%open-output path (eq direction :io) if-exists if-does-not-exist format))))

(defun %open-input (path direction if-missing format)
  (multiple-value-bind (found failure) (%try-file (if (eq direction :input) "read" "status") path)
    (cond ((eq (first failure) :oversized) (%unread-file path :oversized))
          ((and failure (not (%if-missing path failure if-missing "create"))) nil)
          ((eq direction :probe) (%unread-file path nil))
          (t (%file-stream path (or found "") format)))))

(defun %if-missing (path failure action operation)
  "After a FAILURE to open PATH, take ACTION. Return the path if OPERATION has made the file."
  (cond ((not (eq (first failure) :missing)) (%file-error path (second failure)))
        ((eq action :create) (%file operation path))
        (action (%file-error path "it does not exist"))))

(defun %octet-type-p (type)
  (cond ((%memq type '(character :default)) nil)
        ((or (eq type 'unsigned-byte) (equal type '(unsigned-byte 8))) t)
        ((subtypep type 'character) nil)
        ((and (typep 255 type) (subtypep type '(unsigned-byte 8))) t)
        (t (%unsupported (format nil "A stream of ~s" type)))))

(defun %file-stream (path bytes format)
  (let* ((encoding (if (eq format :octets) format (%encoding format)))
         (text (if (eq format :octets) bytes (%decoded bytes format)))
         (stream (%classed (%input-stream text 0) 'file-stream path)))
    (when (and (eq encoding :default) (/= (%utf-8-size text) (%size bytes)))
      (setf encoding :guessed (%stream-passed stream) (- (%size bytes) (%size text))))
    (%with-encoding stream encoding)))

(defun %unread-file (path state)
  "Return a stream that knows only the name and the length of its file."
  (let ((stream (%file-stream path "" :default)))
    (setf (%stream-state stream) state (%stream-passed stream) (fourth (%file "status" path)))
    stream))

(defvar %*creation* "create" "Or \"reserve\", for a file that goes again if the form is stopped.")

(defun %open-within-form (&rest arguments)
  (let ((%*creation* "reserve"))
    (apply #'open arguments)))

(defun %open-output (path io-p action if-missing format)
  (unless (%memq action '(nil :error :append :overwrite :supersede :rename :rename-and-delete
                          :new-version))
    (%unsupported (format nil ":IF-EXISTS ~s" action)))
  (flet ((writer (&rest options) (apply #'%file-writer path io-p action format options)))
    (if (%file "would-ask" path)
        ;; The user is to see what is written, so nothing is asked, or found out, until then.
        (and (or (and action if-missing) (if (probe-file path) action if-missing))
             (writer :demands (append (and (%memq action '(nil :error)) '("none"))
                                      (and (not (eq if-missing :create)) '("some")))))
        (multiple-value-bind (found failure) (%try-file "open" path)
          (cond (failure (let ((made (%if-missing path failure if-missing %*creation*)))
                           (and made (writer :size 0 :made made))))
                ((eq action :error)
                 (%file-error path "it already exists; use :if-exists :supersede"))
                (action (writer :size (first found) :device-p (not (second found)))))))))

(defun %file-writer (path io-p action format &key size made device-p demands)
  "Return a stream that writes to PATH. SIZE is the old file's, if that is known, and DEMANDS are
what the first write requires of it. MADE is the path of a file that was made for the stream."
  (let* ((keeps-p (%memq action '(:append :overwrite)))
         (replaces-p (not (or keeps-p made device-p (%memq action '(nil :error)))))
         (in-place-p (or io-p (eq action :overwrite)))
         (stream (%file-stream path (if (and in-place-p keeps-p) (%old-bytes path) "") format))
         (operation (if (or made (eq action :append)) "append" "write"))
         (changed-p (or made (not keeps-p) (not size))))
    (cond ((not in-place-p) (setf (%stream-text stream) nil
                                  (%stream-passed stream) (or (and keeps-p size) 0)))
          ((eq action :append) (file-position stream :end)))
    (setf (%stream-buffer stream) (%object t)
          (%stream-sink stream)
          (lambda (stream event)
            (when in-place-p
              (%write-in-place stream))
            (cond ((not event) (setq changed-p t))
                  ((eq event :measure)
                   (when (and keeps-p (not size))
                     (setf (%stream-passed stream) (or (fourth (%try-file "status" path)) 0))))
                  ((eq event :abort) (and made (not (eq action :append)) (%try-file "delete" made)))
                  ;; The old file stays until all of the new one is there.
                  ((or (not changed-p) (and replaces-p (eq event :finish))))
                  (t (when (and replaces-p (eq action :rename) (probe-file path))
                       (uiop:copy-file path (%join path ".bak")))
                     (if in-place-p
                         (%save-text stream "write" demands (%stream-text stream))
                         (%save-text stream operation demands (%unsent stream)))
                     (setq changed-p nil operation "append" demands nil)))))
    stream))

(defun %old-bytes (path)
  (multiple-value-bind (bytes failure) (%try-file "read" path)
    (cond (bytes) ((eq (first failure) :missing) "") (t (%file-error path (second failure))))))

(defun %write-in-place (stream)
  "Put what was just written to STREAM at its position in its text."
  (let ((text (%stream-text stream)) (new (%unsent stream)) (start (%stream-position stream)))
    (%resize text (max (%size text) (+ start (%size new))) #\Space)
    (replace text new :start1 start)
    (setf (%stream-position stream) (+ start (%size new)) (%stream-passed stream) 0)))

(defun %save-text (stream operation demands text)
  (let ((path (%stream-target stream)) (encoding (%stream-encoding stream)))
    (cond ((%ascii-text-p text))
          ((%memq encoding '(:default :guessed)) (push "utf-8" demands))
          ;; Such a file may well have been read as :CP1252, which is Latin-1 with a few more signs.
          ((and (eq encoding :latin-1) (%scan-past %every-byte text 0 (%size text))
                (%file "is-foreign" path))
           (setq encoding :cp1252)))
    (%file operation (cons path demands) (%encoded text encoding))))

(defmacro with-open-file ((variable pathname &rest options) &body body)
  "Run BODY with VARIABLE bound to a stream that OPEN makes, and close that afterwards."
  `(with-open-stream (,variable (%open-within-form ,pathname ,@options)) ,@body))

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
  (with-open-stream (out (apply #'%open-within-form pathname :direction :output options))
    (and out (write-string string out))))

(defun alexandria:read-file-into-byte-vector (pathname)
  "Return the octets of the file."
  (%octets (%file "read" (%path pathname))))

(defun alexandria:write-byte-vector-into-file (octets pathname &rest options)
  "Write OCTETS to the file."
  (with-open-stream (out (apply #'%open-for-bytes pathname options))
    (and out (write-sequence octets out))))

(defun %open-for-bytes (pathname &rest options)
  (apply #'%open-within-form pathname :direction :output :element-type '(unsigned-byte 8) options))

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
